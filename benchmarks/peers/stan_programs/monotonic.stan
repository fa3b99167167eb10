functions {
  #include likelihood.stan
}
data {
  #include data.stan
}
transformed data {
  int P = 12;  // six first values, then six last values
  array[N] int cell;
  for (n in 1:N) cell[n] = E * (individual[n] - 1) + experience[n];
}
parameters {
  #include varying_parameters.stan
  array[6] simplex[E - 1] steps;
}
model {
  #include varying_model.stan
  effect ~ std_normal();
  steps ~ dirichlet(rep_vector(2, E - 1));

  matrix[E, 6] progress;
  for (p in 1:6) progress[:, p] = append_row(0, cumulative_sum(steps[p]));
  array[E * J] vector[6] natural;
  for (j in 1:J) {
    vector[6] first = inverse_link(term[1:6, j]);
    vector[6] change = inverse_link(term[7:12, j]) - first;
    for (e in 1:E) natural[E * (j - 1) + e] = first + change .* progress[e]';
  }
  choice ~ ewa(natural, cell, starts, payoff, counts, seen_choice, seen_experience, K);
}
