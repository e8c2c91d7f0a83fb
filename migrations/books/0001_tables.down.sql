DROP FUNCTION span_classes;
DROP VIEW size_parts, container_records;
DROP TABLE anomalies, app_rollups, user_rollups, label_rollups, account_rollups, open_spans, postings, settings, journal,
    origins, sizes, accounts, nodes, apps, containers, checkpoint;
DROP FUNCTION minute_of, day_of;
DROP TYPE outcome, event_type;
