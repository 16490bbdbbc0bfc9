"""The database: tables, transactions, locks and events."""
