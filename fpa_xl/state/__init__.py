"""What a workbook stores, and how it is read back."""
