"""The Conspecific Cue Model (Gildea et al. 2025), as reconstructed in docs/ccm.md."""
