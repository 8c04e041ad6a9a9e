//! A release's crafting recipes. minecraft-data lists one for each kind of planks, say, and these are joined again.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::items::Item;
use super::{Facts, V1_11, V1_20_3, V1_20_5, each, members};
use crate::games::minecraft::releases::ImportError;
use crate::games::minecraft::tables::lists::join;

/// The items that will do, by their places in the release's list.
type Ingredient = Vec<usize>;

/// What recipes have in common if they differ only in their ingredients.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Form {
    result: String,
    count: u64,
    pattern: String,
}

impl Facts<'_> {
    pub(super) fn recipes(&self, number: i64, items: &[Item]) -> Result<Vec<String>, ImportError> {
        // Older files lack many recipes, and give others for one kind of wood only.
        let file = self.file(number.max(V1_11), "recipes")?;
        let mut forms = BTreeMap::<Form, Vec<Vec<Ingredient>>>::new();
        for recipe in members(&file).flat_map(|(_, recipes)| each(recipes)) {
            if let Some((form, ingredients)) = read_recipe(recipe, items) {
                let known = forms.entry(form).or_default();
                if !known.contains(&ingredients) {
                    known.push(ingredients);
                }
            }
        }
        let mut entries = Vec::new();
        // This file takes only the first kind of each ingredient, so it serves only for what is new in it.
        if number == V1_20_5 {
            entries = self.recipes(V1_20_3, &self.items(V1_20_3)?)?;
            forms.retain(|form, _| !entries.iter().any(|entry| entry.split(':').next() == Some(&form.result)));
        }
        for (form, variants) in forms {
            let count = if form.count == 1 { String::new() } else { form.count.to_string() };
            for ingredients in merge(variants) {
                let ingredients: Vec<_> = ingredients.iter().map(|it| spell(it, &form.result, items)).collect();
                entries.push(join(&[&form.result, &count, &form.pattern, &ingredients.join(",")]));
            }
        }
        Ok(entries)
    }
}

/// `None` if it names an item that the release lacks.
fn read_recipe(recipe: &Json, items: &[Item]) -> Option<(Form, Vec<Ingredient>)> {
    let mut ingredients = Vec::new();
    let mut letter = |cell: &Json| {
        if cell.is_null() {
            return Some('.');
        }
        let ingredient = choices(cell, items)?;
        if !ingredients.contains(&ingredient) {
            ingredients.push(ingredient.clone());
        }
        Some(char::from(b'a' + ingredients.iter().position(|known| *known == ingredient)? as u8))
    };
    let mut pattern: String = each(&recipe["ingredients"]).map(&mut letter).collect::<Option<_>>()?;
    let width = each(&recipe["inShape"]).map(|row| each(row).count()).max().unwrap_or(0);
    for row in each(&recipe["inShape"]) {
        for column in 0..width {
            pattern.push(letter(&row[column])?);
        }
        pattern.push('/');
    }
    let result = items[choices(&recipe["result"], items)?[0]].name.clone();
    let count = recipe["result"]["count"].as_u64().unwrap_or(1);
    (!ingredients.is_empty()).then_some((Form { result, count, pattern }, ingredients))
}

/// A number alone stands for all of its variants.
fn choices(given: &Json, items: &[Item]) -> Option<Ingredient> {
    let number = given.as_u64().or(given["id"].as_u64())?;
    let start = items.partition_point(|item| u64::from(item.number) < number);
    let variants = (start..items.len()).take_while(|&place| u64::from(items[place].number) == number);
    let is_meant = |&place: &usize| given["metadata"].as_u64().is_none_or(|it| it == u64::from(items[place].damage));
    Some(variants.filter(is_meant).collect::<Ingredient>()).filter(|choices| !choices.is_empty())
}

/// Makes one recipe of the variants, if they are every combination of their ingredients.
fn merge(variants: Vec<Vec<Ingredient>>) -> Vec<Vec<Ingredient>> {
    let mut combinations = 1_usize;
    let mut merged = Vec::new();
    for letter in 0..variants[0].len() {
        let mut choices: Vec<&Ingredient> = variants.iter().map(|variant| &variant[letter]).collect();
        choices.sort();
        choices.dedup();
        combinations = combinations.saturating_mul(choices.len());
        merged.push(choices.into_iter().flatten().copied().collect());
    }
    if combinations == variants.len() { vec![merged] } else { variants }
}

fn spell(ingredient: &Ingredient, result: &str, items: &[Item]) -> String {
    let mut names: Vec<String> = ingredient.iter().map(|&place| items[place].name.clone()).collect();
    // Newer files make planks only of a plain log, though its bark may be on all sides or on none.
    if let (Some(wood), [_]) = (result.strip_suffix("_planks"), &names[..]) {
        for form in ["log", "wood", "stem", "hyphae", "block"] {
            for name in [format!("{wood}_{form}"), format!("stripped_{wood}_{form}")] {
                if !names.contains(&name) && items.iter().any(|item| item.name == name) {
                    names.push(name);
                }
            }
        }
    }
    names.join("|")
}
