"""Schemes for study only. They are broken or unproven, and must protect nothing."""
