"""Any file or DataFrame to one validated `Choices`."""
