"""The record of jobs, their files, and their way to the workers."""
