"""The benchmark. Run it as `python -m tilegemm.bench`; its modules are not an API."""
