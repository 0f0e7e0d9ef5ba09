"""Turns batches of documents into blocks of counts."""
