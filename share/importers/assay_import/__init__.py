"""Converters from other tools' tasks to task folders. They use assay only as a program."""
