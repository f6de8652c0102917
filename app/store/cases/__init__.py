"""Jobs whose donor answers single cases: queries, answers, the audit, and real rows."""
