"""ruotianluo/cider: CIDEr and CIDEr-D with a fixed table of document frequencies."""
