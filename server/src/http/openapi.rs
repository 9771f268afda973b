//! `/api/openapi.json`, generated from the signatures of the handlers that `api_route` mounts.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use aide::generate::GenContext;
use aide::openapi::{self, MediaType, OpenApi, Operation, ReferenceOr, SchemaObject, SecurityScheme};
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema};
use aide::transform::{TransformOpenApi, TransformOperation};
use aide::util::iter_operations_mut;
use aide::{OperationInput, OperationOutput};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json, Router};
use belay_engine::Engine;
use belay_model::{Problem, limits};
use schemars::{JsonSchema, json_schema};
use serde::Serialize;
use serde_json::{Value, json};

use super::error::{ApiError, Body, Query};

type Responses = Vec<(Option<openapi::StatusCode>, openapi::Response)>;

/// Names an operation, and says in a line what it does.
pub fn about(id: &'static str, summary: &'static str) -> impl FnOnce(TransformOperation) -> TransformOperation {
    move |operation| operation.id(id).summary(summary)
}

/// Adds a media type to the 200 response, for a handler whose signature does not tell.
pub fn also_as_text(media_type: &'static str) -> impl FnOnce(TransformOperation) -> TransformOperation {
    move |mut operation| {
        let responses = &mut operation.inner_mut().responses.get_or_insert_default().responses;
        let ok = responses.entry(openapi::StatusCode::Code(200)).or_insert(ReferenceOr::Item(Default::default()));
        if let Some(ok) = ok.as_item_mut() {
            let text =
                SchemaObject { json_schema: json_schema!({"type": "string"}), example: None, external_docs: None };
            ok.content.insert(media_type.to_owned(), MediaType { schema: Some(text), ..MediaType::default() });
        }
        operation
    }
}

/// The routes, and one more that describes them all.
pub fn with_document(routes: ApiRouter<Engine>) -> Router<Engine> {
    let mut document = OpenApi::default();
    let serve = async |Extension(document): Extension<std::sync::Arc<OpenApi>>| Json::<Value>(json!(*document));
    let routes = routes.api_route("/api/openapi.json", get_with(serve, about("openapi", "Read this document")));
    let router = routes.finish_api_with(&mut document, describe);
    router.layer(Extension(std::sync::Arc::new(document)))
}

fn describe(mut api: TransformOpenApi) -> TransformOpenApi {
    for (path, item) in api.inner_mut().paths.iter_mut().flat_map(|paths| &mut paths.paths) {
        for (_, operation) in item.as_item_mut().into_iter().flat_map(iter_operations_mut) {
            add_path_parameters(path, operation);
        }
    }
    let token = SecurityScheme::Http {
        scheme: "bearer".to_owned(),
        bearer_format: None,
        description: Some("The content of the data folder's `token` file.".to_owned()),
        extensions: Default::default(),
    };
    let limits = format!(
        "A request body may hold {} MB, a prompt {} MB, and each of its {} images {} MB.",
        limits::BODY_BYTES >> 20,
        limits::PROMPT_BYTES >> 20,
        limits::IMAGES,
        limits::IMAGE_BYTES >> 20
    );
    api.title("Belay")
        .version(env!("CARGO_PKG_VERSION"))
        .description(&limits)
        .security_scheme("token", token)
        .security_requirement("token")
        .default_response::<Json<Failure>>()
}

fn add_path_parameters(path: &str, operation: &mut Operation) {
    for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
        let property = match name {
            "id" => json!({"type": "string", "description": "A run's id, a unique prefix of one, or `last`."}),
            "step" => json!({"type": "integer", "minimum": 1}),
            _ => json!({"type": "string"}),
        };
        aide::generate::in_context(|context| {
            let schema = json_schema!({"properties": {name: property}, "required": [name]});
            let parameters = parameters_from_schema(context, schema, ParamLocation::Path);
            add_parameters(context, operation, parameters);
        });
    }
}

/// Why the request failed, and what to do about it.
#[derive(Serialize, JsonSchema)]
pub struct Failure {
    pub error: Problem,
}

/// A 201 with a JSON body.
pub struct Created<T>(pub T);

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

impl<T: JsonSchema> OperationOutput for Created<T> {
    type Inner = T;

    fn inferred_responses(context: &mut GenContext, operation: &mut Operation) -> Responses {
        let created = Json::<T>::operation_response(context, operation);
        created.map(|response| (Some(openapi::StatusCode::Code(201)), response)).into_iter().collect()
    }
}

/// Every operation has [`Failure`] as its default response.
impl OperationOutput for ApiError {
    type Inner = Failure;
}

impl<T: JsonSchema> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Json::<T>::operation_input(context, operation);
    }
}

impl<T: JsonSchema> OperationInput for Query<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        axum::extract::Query::<T>::operation_input(context, operation);
    }
}
