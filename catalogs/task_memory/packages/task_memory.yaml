name: task_memory
version: 0.1.0
