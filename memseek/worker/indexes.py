"""The jobs that build indexes concurrently, which no SQL function can: those of fields, and large entities' HNSW."""

from memseek.worker.job import Job


async def build_indexes(statements_function: str, job: Job) -> None:
    for statement in await job.workspace.values(statements_function):
        async with job.workspace.pool.connection() as connection:
            await connection.execute(statement.encode())
