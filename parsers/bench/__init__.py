"""Benchmark output: llama.cpp, vLLM and SGLang."""
