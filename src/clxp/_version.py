__version__ = "0.1.0"
__array_api_version__ = "2025.12"
