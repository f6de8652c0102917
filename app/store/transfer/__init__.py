"""One job, whole, as a file that another installation can open."""
