"""What runs any task: the Celery process, its heartbeat, and its calls to the API."""
