# One image for migrate, setup, the API and the worker. The build context is the repository's root.
FROM python:3.13-slim

RUN --mount=type=bind,target=/source --mount=type=cache,target=/root/.cache/pip pip install /source
COPY --chmod=755 docker/as-owner-of /usr/local/bin/

# The cache folder must exist, or the volume that keeps the embedding model would belong to root.
RUN useradd --create-home --uid 10001 memseek && install -d -o memseek /home/memseek/.cache
USER memseek
WORKDIR /home/memseek
ENV PYTHONUNBUFFERED=1

CMD ["memseek", "--help"]
