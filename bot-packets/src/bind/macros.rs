//! The macro that declares views and packets to send.

/// Declares the packets that some code reads and sends, and a constant `PACKETS` that lists them for
/// [`check`](crate::bind::check).
///
/// | Word | Declares |
/// |---|---|
/// | `server`, `watched` | a [view](crate::bind::PacketView) of a server's packet, or of a client's, with a method for each field |
/// | `record` | a view of a struct within a packet |
/// | `client` | a struct [to send](crate::bind::Outgoing) |
/// | `part` | a struct within one to send |
///
/// After `=` come the names in the schema: `"a" | "b"` if one of them is enough, and `"a" & "b"` for packets that
/// must both exist. A field without `=` has its own name, and a view's field named `".."` is the same record again,
/// seen through a `record`.
///
/// A view's fields are [`Field`](crate::bind::Field)s, and a struct's are [`Supply`](crate::bind::Supply). `Option`
/// is for a field that exists but may have no value. Only a rule in brackets lets a schema lack something:
///
/// | Rule | On | Meaning |
/// |---|---|---|
/// | `optional` | both | any version may lack it |
/// | `since(N)`, `before(N)`, `except(N, …)` | both | it must exist only at these protocol numbers |
/// | `versions("V", …)` | both | it must exist only in these versions, and their forks |
/// | `only_in("PACKET", …)` | a field | it must exist only in these packets |
/// | `labels("L", …)` | a field | its enum must have these labels |
/// | `states("S", …)` | a packet | it is meant only in these states |
/// | `descendants` | a view | it covers the packets that inherit from it too |
/// | `zero("F", …)` | a struct | these fields, where they exist, are sent as zero on purpose |
/// | `keep("F", …)`, `keep_optional("F", …)` | a view | fields for [`kept`](crate::bind::RecordView::kept) |
///
/// ```
/// use bot_packets::bind::List;
///
/// bot_packets::packets! {
///     record Item { id: i64 = "itemId" | "blockId", name: Option<&str> [since(107)] }
///     server Inventory = "window_items" [states("play")] { items: List<Item> }
///     client Say<'a> = "chat_message" | "chat" [zero("salt")] { text: &'a str = "message" }
/// }
/// ```
#[macro_export]
macro_rules! packets {
    ($(
        $(#[$meta:meta])*
        $role:ident $name:ident $(<$life:lifetime>)? $(= $($($packet:literal)|+)&+)? $([$($rules:tt)*])? {
            $(
                $(#[$field_meta:meta])*
                $field:ident : $ty:ty $(= $($alias:literal)|+)? $([$($field_rules:tt)*])?
            ),* $(,)?
        }
    )*) => {
        $($crate::__declare! {
            $role $name ($($life)?) ($(#[$meta])*)
            (&[$($(&[$($packet),+]),+)?])
            ($crate::__rules!($($($rules)*)?))
            $({
                ($(#[$field_meta])*) $field ($ty)
                ($crate::__field_names!($field $($($alias)+)?))
                ($crate::__rules!($($($field_rules)*)?))
            })*
        })*

        /// Everything that is declared here.
        pub const PACKETS: &[&$crate::bind::Spec] = &[$(<$name as $crate::bind::Declared>::SPEC),*];
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __field_names {
    ($field:ident) => { &[stringify!($field)] };
    ($field:ident $($alias:literal)+) => { &[$($alias),+] };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __rules {
    ($($rule:ident $(($($argument:expr),* $(,)?))?),* $(,)?) => {
        &[$($crate::__rules!(@one $rule $($($argument),*)?)),*]
    };
    (@one optional) => { $crate::bind::Rule::Optional };
    (@one descendants) => { $crate::bind::Rule::Descendants };
    (@one since $number:expr) => { $crate::bind::Rule::Since($number) };
    (@one before $number:expr) => { $crate::bind::Rule::Before($number) };
    (@one except $($number:expr),+) => { $crate::bind::Rule::Except(&[$($number),+]) };
    (@one versions $($name:expr),+) => { $crate::bind::Rule::Versions(&[$($name),+]) };
    (@one only_in $($name:expr),+) => { $crate::bind::Rule::OnlyIn(&[$($name),+]) };
    (@one labels $($name:expr),+) => { $crate::bind::Rule::Labels(&[$($name),+]) };
    (@one states $($name:expr),+) => { $crate::bind::Rule::States(&[$($name),+]) };
    (@one zero $($name:expr),+) => { $crate::bind::Rule::Zero(&[$($name),+]) };
    (@one keep $($name:expr),+) => { $crate::bind::Rule::Keep(&[$($name),+]) };
    (@one keep_optional $($name:expr),+) => { $crate::bind::Rule::KeepOptional(&[$($name),+]) };
}

/// Writes one declaration of [`packets!`], which has put each of its parts in parentheses.
#[doc(hidden)]
#[macro_export]
macro_rules! __declare {
    (server $($rest:tt)*) => { $crate::__declare!(@packet_view Server $($rest)*); };
    (watched $($rest:tt)*) => { $crate::__declare!(@packet_view Watched $($rest)*); };

    (record $name:ident () ($($meta:tt)*) $($rest:tt)*) => {
        $($meta)*
        #[derive(Debug, Clone, Copy)]
        pub struct $name<'a>($crate::Value<'a>);

        impl<'a> $crate::bind::RecordView<'a> for $name<'a> {
            #[inline]
            fn as_value(self) -> $crate::Value<'a> {
                self.0
            }
        }

        impl $crate::bind::Field for $name<'_> {
            type Read<'a> = $name<'a>;
            type Static = $name<'static>;

            const KIND: $crate::bind::Kind = $crate::bind::Kind::Record($crate::bind::spec_of::<Self>);

            #[inline]
            fn read(value: $crate::Value<'_>) -> Option<$name<'_>> {
                matches!(value.view(), $crate::View::Record(_)).then_some($name(value))
            }

            fn blank(null: $crate::Value<'_>) -> $name<'_> {
                $name(null)
            }
        }

        $crate::__declare!(@accessors Record $name $($rest)*);
    };

    (client $name:ident ($($life:lifetime)?) $($rest:tt)*) => {
        impl<$($life)?> $crate::bind::Outgoing for $name<$($life)?> {}

        $crate::__declare!(@struct Client $name ($($life)?) $($rest)*);
    };

    (part $name:ident ($($life:lifetime)?) $($rest:tt)*) => {
        impl<$($life)?> $crate::bind::Supply for $name<$($life)?> {
            const KIND: $crate::bind::Kind = $crate::bind::Kind::Record($crate::bind::spec_of::<Self>);
        }

        $crate::__declare!(@struct Part $name ($($life)?) $($rest)*);
    };

    (@packet_view $role:ident $name:ident () ($($meta:tt)*) $($rest:tt)*) => {
        $($meta)*
        #[derive(Debug, Clone, Copy)]
        pub struct $name<'a>($crate::Packet<'a>);

        impl<'a> $name<'a> {
            /// The packet's name in the schema, for a view that covers several.
            #[allow(dead_code)]
            pub fn packet_name(&self) -> &'a str {
                &self.0.def.name
            }
        }

        impl<'a> $crate::bind::RecordView<'a> for $name<'a> {
            #[inline]
            fn as_value(self) -> $crate::Value<'a> {
                self.0.fields
            }
        }

        impl $crate::bind::PacketView for $name<'_> {
            type At<'a> = $name<'a>;

            #[inline]
            fn of<'a>(packet: &$crate::Packet<'a>) -> $name<'a> {
                $name(*packet)
            }
        }

        $crate::__declare!(@accessors $role $name $($rest)*);
    };

    (
        @accessors $role:ident $name:ident ($groups:expr) ($rules:expr)
        $({ ($($meta:tt)*) $field:ident ($ty:ty) ($names:expr) ($field_rules:expr) })*
    ) => {
        // A declared type leaves its lifetimes out, and `Read` puts in that of the packet.
        #[allow(mismatched_lifetime_syntaxes, clippy::wrong_self_convention)]
        impl<'a> $name<'a> {
            $(
                $($meta)*
                #[inline]
                pub fn $field(&self) -> <$ty as $crate::bind::Field>::Read<'a> {
                    $crate::bind::read_field::<$ty>($crate::bind::RecordView::as_value(*self), $names)
                }
            )*
        }

        impl $crate::bind::Declared for $name<'_> {
            const SPEC: &'static $crate::bind::Spec = &$crate::bind::Spec {
                name: stringify!($name),
                role: $crate::bind::Role::$role,
                groups: $groups,
                rules: $rules,
                fields: &[$($crate::bind::FieldSpec {
                    names: $names,
                    kind: <$ty as $crate::bind::Field>::KIND,
                    rules: $field_rules,
                }),*],
            };
        }
    };

    (
        @struct $role:ident $name:ident ($($life:lifetime)?) ($($meta:tt)*) ($groups:expr) ($rules:expr)
        $({ ($($field_meta:tt)*) $field:ident ($ty:ty) ($names:expr) ($field_rules:expr) })*
    ) => {
        $($meta)*
        #[derive(Clone)]
        pub struct $name<$($life)?> {
            $($($field_meta)* pub $field: $ty,)*
        }

        #[allow(unused_variables)]
        impl<$($life)?> $crate::Members for $name<$($life)?> {
            #[inline]
            fn member(&self, name: &str) -> $crate::Arg<'_> {
                $(if <[&str]>::contains($names, &name) {
                    return $crate::ToArg::to_arg(&self.$field);
                })*
                $crate::Arg::ABSENT
            }

            fn each<'own>(&'own self, visit: &mut dyn FnMut(&str, $crate::Arg<'own>)) {
                $(for name in $names {
                    visit(name, $crate::ToArg::to_arg(&self.$field));
                })*
            }
        }

        impl<$($life)?> $crate::ToArg for $name<$($life)?> {
            #[inline]
            fn to_arg(&self) -> $crate::Arg<'_> {
                $crate::Arg::Struct(self)
            }
        }

        impl<$($life)?> $crate::bind::Declared for $name<$($life)?> {
            const SPEC: &'static $crate::bind::Spec = &$crate::bind::Spec {
                name: stringify!($name),
                role: $crate::bind::Role::$role,
                groups: $groups,
                rules: $rules,
                fields: &[$($crate::bind::FieldSpec {
                    names: $names,
                    kind: <$ty as $crate::bind::Supply>::KIND,
                    rules: $field_rules,
                }),*],
            };
        }
    };
}
