FROM --platform=linux/amd64 python:3.11-slim

# Grand Challenge runs no container as root, and gives it no network.
RUN useradd --create-home user
WORKDIR /opt/app
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY --chown=user:user . .
USER user

ENTRYPOINT ["python", "inference.py"]
