"""The manual's tables, each as rows that follow from what is stored in `results`."""
