"""The `vector_index` job: HNSW indexes for the entities that have outgrown an exact scan."""

from memseek.worker.job import Job


async def build_indexes(job: Job) -> None:
    for statement in await job.workspace.values("_vector_index_statements"):
        async with job.workspace.pool.connection() as connection:
            await connection.execute(statement.encode())
