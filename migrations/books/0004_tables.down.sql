DROP FUNCTION span_classes;
DROP VIEW size_parts, entries, all_blocks, container_records, containers, postings, journal;
DROP TABLE anomalies, app_rollups, user_rollups, label_rollups, account_rollups, open_spans, more_postings, facts, settings, records,
    open_block, blocks, origins, sizes, accounts, nodes, apps, checkpoint;
DROP FUNCTION entry_in, minute_of, day_of;
DROP TYPE outcome, event_type;
