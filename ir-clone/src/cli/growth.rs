//! `--max-growth`, the budget of the commands that multiply code.

use ir_core::Module;

use crate::budget::{Budget, Limit};

#[derive(clap::Args)]
pub struct Growth {
    /// Let the module grow to FACTOR times its size, or a small one by as much as one of 50,000 instructions; `inf` is
    /// no limit
    #[arg(long, value_name = "FACTOR", default_value_t = Budget::DEFAULT_GROWTH, value_parser = factor)]
    max_growth: f64,
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&factor| factor >= 1.0).ok_or("expected a number of at least 1, or `inf`")
}

impl Growth {
    pub fn budget(&self, module: &Module) -> Budget {
        Budget::with_growth(module, self.max_growth)
    }

    /// The text of a refusal. If the budget was the reason, it names the flag.
    pub fn explain<E: From<Limit> + PartialEq + ToString>(&self, reason: &E) -> String {
        if *reason == Limit::Budget.into() {
            return format!("{}, which is `--max-growth {}`", Limit::Budget, self.max_growth);
        }
        reason.to_string()
    }
}
