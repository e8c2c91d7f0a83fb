ALTER TABLE checkpoint DROP trusted_offset;
DROP TABLE facts;
ALTER TABLE origins DROP of_facts;
ALTER TABLE checkpoint DROP rules;
ALTER TABLE checkpoint RENAME last_sha256 TO last_digest;
