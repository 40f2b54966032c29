# From the project's folder: docker build -f examples/Dockerfile -t tailcast .
FROM python:3.12-slim
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[serve]" && useradd --create-home desk && install -d -o desk /desk
USER desk
ENV NUMBA_CACHE_DIR=/home/desk/compiled
RUN tailcast warm-up
EXPOSE 9108
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import httpx; httpx.get('http://localhost:9108/livez', trust_env=False).raise_for_status()"]
CMD ["tailcast", "serve", "--config=/site/desk.toml", "--state=/desk", "--host=0.0.0.0"]
