DROP FUNCTION public_usage, used_before;
DROP VIEW public_statement_lines, public_anomalies, public_events, public_containers, public_nodes, public_usage_daily, public_usage_reports,
    public_label_totals, future_amounts, rollup_amounts, size_amounts;
DROP FUNCTION in_seconds, in_units, instant, milliseconds;
