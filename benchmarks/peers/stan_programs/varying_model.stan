spread ~ exponential(1);
correlation_factor ~ lkj_corr_cholesky(4);
to_vector(z) ~ std_normal();
matrix[P, J] term = rep_matrix(effect, J) + diag_pre_multiply(spread, correlation_factor) * z;
