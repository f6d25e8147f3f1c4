"""Front ends: each establishes the Principal, calls a use case and shows a view."""
