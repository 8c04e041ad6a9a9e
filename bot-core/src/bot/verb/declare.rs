//! The macro that declares a verb.

/// Declares a verb: its struct, its [`VerbSpec`](crate::VerbSpec), and what reads a script's arguments.
///
/// Arguments stand in the brackets. Options follow in braces and need a default; a script gives them in a last table,
/// beside `timeout`. After the result come any [`VerbRules`](crate::VerbRules) that differ from the default.
///
/// ```
/// use bot_core::{Count, EntityId};
///
/// bot_core::verb! {
///     /// Waves at someone.
///     pub struct Wave = wave(entity: EntityId, times: Count = Count(1)) { both_hands: bool = false } -> (),
///     outlives_death: true
/// }
/// ```
#[macro_export]
macro_rules! verb {
    (
        $(#[doc = $doc:literal])*
        pub struct $verb:ident = $name:ident($($argument:ident: $kind:ty $(= $default:expr)?),*)
        { $($option:ident: $option_kind:ty = $option_default:expr),* } -> $output:ty
        $(, $rule:ident: $value:expr)*
    ) => {
        $(#[doc = $doc])*
        #[derive(Debug, Clone)]
        pub struct $verb {
            $(#[doc = concat!("The argument `", stringify!($argument), "`.")] pub $argument: $kind,)*
            $(#[doc = concat!("The option `", stringify!($option), "`.")] pub $option: $option_kind,)*
        }

        impl $crate::Verb for $verb {
            type Output = $output;

            const SPEC: &'static $crate::VerbSpec = &$crate::VerbSpec {
                name: stringify!($name),
                doc: &[$($doc),*],
                arguments: &[$($crate::Parameter {
                    name: stringify!($argument),
                    lua_type: <$kind as $crate::Argument>::LUA_TYPE,
                    is_optional: !concat!($(stringify!($default))?).is_empty(),
                }),*],
                options: &[$($crate::Parameter {
                    name: $crate::Parameter::name_of(stringify!($option)),
                    lua_type: <$option_kind as $crate::Argument>::LUA_TYPE,
                    is_optional: true,
                }),*],
                returns: <$output as $crate::VerbOutput>::LUA_TYPE,
                rules: $crate::VerbRules { $($rule: $value,)* ..$crate::VerbRules::DEFAULT },
            };

            fn read(_given: &mut $crate::Arguments) -> $crate::Outcome<Self> {
                Ok($verb {
                    $($argument: _given.next(None$(.or(Some($default)))?)?,)*
                    $($option: _given.option($crate::Parameter::name_of(stringify!($option)), Some($option_default))?,)*
                })
            }

            fn check(&self) -> $crate::Outcome {
                $($crate::Argument::check(&self.$argument, Self::SPEC, stringify!($argument))?;)*
                $($crate::Argument::check(&self.$option, Self::SPEC, stringify!($option))?;)*
                Ok(())
            }
        }
    };
}

/// [`verb!`], and the verb's method on [`Bot`](crate::Bot), which only this crate can add.
macro_rules! bot_verb {
    (
        $(#[doc = $doc:literal])*
        pub struct $verb:ident = $name:ident($($argument:ident: $kind:ty $(= $default:expr)?),*)
        { $($option:ident: $option_kind:ty = $option_default:expr),* } -> $output:ty
        $(, $rule:ident: $value:expr)*
    ) => {
        $crate::verb! {
            $(#[doc = $doc])*
            pub struct $verb = $name($($argument: $kind $(= $default)?),*)
            { $($option: $option_kind = $option_default),* } -> $output
            $(, $rule: $value)*
        }

        impl $crate::Bot {
            $(#[doc = $doc])*
            pub fn $name(&self, $($argument: impl Into<$kind>),*) -> $crate::Call<'_, $verb> {
                self.perform($verb { $($argument: $argument.into(),)* $($option: $option_default,)* })
            }
        }

        impl $crate::Call<'_, $verb> {
            $(
                #[doc = concat!("Sets the option `", stringify!($option), "`.")]
                pub fn $option(mut self, $option: $option_kind) -> Self {
                    self.verb.$option = $option;
                    self
                }
            )*
        }
    };
}

pub(crate) use bot_verb;
