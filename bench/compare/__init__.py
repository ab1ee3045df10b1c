"""Compares Saekin with memcached, and with a server that stores nothing."""
