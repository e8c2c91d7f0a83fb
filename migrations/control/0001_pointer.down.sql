DROP TABLE pointer;
