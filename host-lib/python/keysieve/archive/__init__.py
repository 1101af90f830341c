"""A searchable archive of sealed records: see docs/archive.md."""
