"""Results as tables and charts, described once for the terminal, the report and Matplotlib."""
