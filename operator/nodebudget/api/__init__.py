"""The NodeBudget resource. The CRD is generated from these types."""
