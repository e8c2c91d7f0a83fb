-- The corrected label_totals stays, since it has the same columns.
DROP VIEW public_statement_lines;
DROP INDEX journal_by_guess, unplaced_endings, long_endings;
ALTER TABLE checkpoint DROP trusted_offset;
DROP TABLE facts;
ALTER TABLE origins DROP of_facts;
ALTER TABLE checkpoint DROP rules;
ALTER TABLE checkpoint RENAME last_sha256 TO last_digest;
