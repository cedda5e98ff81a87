"""What the residuals say of the noise, of its correlation, and of the model."""
