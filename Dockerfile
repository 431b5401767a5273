# Any image with Python 3.11 or later and its venv module will do.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
RUN python3 -m venv /opt/nodebudget
ENV PATH=/opt/nodebudget/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements.txt ./
RUN pip install --no-deps --only-binary :all: -r requirements.txt
COPY pyproject.toml README.md ./
COPY operator operator
RUN pip install --no-deps . && pip check && pip uninstall --yes pip setuptools

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title=nodebudget \
      org.opencontainers.image.description="Says which Kubernetes node will evict, which pods will go, when and why"
COPY --from=build /opt/nodebudget /opt/nodebudget
ENV PATH=/opt/nodebudget/bin:$PATH PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
# A number, so that the kubelet can enforce runAsNonRoot. Nothing is owned by it, so any other works too.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["nodebudget"]
CMD ["run", "--listen", ":8080"]
