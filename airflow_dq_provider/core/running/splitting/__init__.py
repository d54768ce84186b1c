"""Setting bad rows aside: the checks run as ever, each row is labelled, and the two parts are published."""
