# Records what format 2 brought: imports on record, corrections between them, coverage, acknowledgements, terms and statements.
{
  cd docs/examples/chargeback
  despite=(--despite uncovered,unassigned,unpriced,never_allocated,idle_in_use --reason sample --yes)
  allocledger import hpc-nodes.txt hpc-march.txt --cluster hpc --tz Europe/Berlin --origin 2026-03-01 --covers 2026-03-01..2026-04-01
  allocledger anomalies ack --reason sample --yes
  allocledger terms apply terms.yaml --yes
  allocledger record charge.added --at 2026-03-10 --team speech --amount -5 --reason sample
  allocledger statement close --month 2026-03 "${despite[@]}"
  allocledger import hpc-april.txt --cluster hpc --tz Europe/Berlin --covers 2026-04-01..2026-05-01
  allocledger statement close --month 2026-04 "${despite[@]}"
  allocledger statement withdraw --reason sample --yes
  allocledger statement close --month 2026-04 "${despite[@]}"
} >&2
echo terms statements 'imports?cluster=hpc' 'history?cluster=hpc' 'anomalies?unacknowledged=true' 'budgets?month=2026-03' \
  {bill,statement/show}'?month=2026-0'{3,4} 'check?cluster=hpc&month=2026-04'
