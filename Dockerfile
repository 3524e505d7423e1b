FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 PODIUM_DATA_DIR=/data

WORKDIR /src
COPY pyproject.toml requirements.txt README.md ./
COPY scoring scoring
COPY competition competition
COPY templates templates
COPY fixtures fixtures
RUN pip install --no-cache-dir --constraint requirements.txt '.[s3,saml]' \
    && useradd --create-home podium \
    && install --directory --owner podium --mode 700 /data

USER podium
WORKDIR /home/podium
VOLUME /data
EXPOSE 8000
CMD ["podium", "serve", "--host", "0.0.0.0"]
