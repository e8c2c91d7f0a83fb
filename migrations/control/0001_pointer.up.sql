-- The books are in one schema, allocledger_books_<generation>. A rebuild fills another and moves this pointer.
CREATE TABLE pointer (
    only_row   boolean PRIMARY KEY DEFAULT true CONSTRAINT one_pointer CHECK (only_row),
    generation integer NOT NULL
);
INSERT INTO pointer (generation) VALUES (1);
