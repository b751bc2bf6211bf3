"""What users see from SQL: the views and macros of a handle, and views.sql for the stock client."""
