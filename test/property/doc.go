// Package property compares the whole path, from Kafka through Postgres to HTTP and SQL, with the naive model
// on seeded logs. ALLOCLEDGER_TEST_SEEDS chooses the seeds: a count such as 300, or a range such as 17-17.
package property
