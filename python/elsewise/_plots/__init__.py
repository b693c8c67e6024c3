"""Each result's usual picture. matplotlib is imported only when one is drawn."""
