# From the repository's root: docker build -f deploy/Dockerfile -t dfo-trade-engine:0.1.0 .
ARG PYTHON_IMAGE=python:3.15-slim

FROM ${PYTHON_IMAGE} AS build
ARG EXTRAS=service
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY migrations migrations
COPY src src
RUN python -m venv /opt/dfo && /opt/dfo/bin/pip install --no-cache-dir -c constraints.txt ".[${EXTRAS}]"

FROM ${PYTHON_IMAGE}
COPY --from=build /opt/dfo /opt/dfo
ENV PATH=/opt/dfo/bin:$PATH PYTHONUNBUFFERED=1 DFO_MONITOR_HOST=0.0.0.0 DFO_MONITOR_PORT=9464
# glibc would give each thread a heap of its own, and never hand the slack in one to another.
ENV MALLOC_ARENA_MAX=1
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
EXPOSE 9464
ENTRYPOINT ["dfo"]
CMD ["run"]
