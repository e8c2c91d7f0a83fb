DROP FUNCTION span_classes, entries_from;
DROP VIEW size_parts, entries, container_records, containers, postings, journal;
DROP TABLE anomalies, app_rollups, user_rollups, label_rollups, account_rollups, open_spans, more_postings, facts, settings, records,
    loose_records, blocks, reasons, origins, sizes, accounts, nodes, apps, checkpoint;
DROP FUNCTION record_within, minute_of, day_of;
DROP TYPE outcome, event_type;
