"""What people see of a monitored batch."""
