"""The paper's word CNN and LSTM, and their fast probes."""
