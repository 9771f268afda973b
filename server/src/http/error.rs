//! Every failure leaves as `{"error": {"code", "message", "hint"}}`, a malformed request's too.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use belay_model::{Code, Problem, limits};
use serde::de::DeserializeOwned;

use super::openapi::Failure;

pub type ApiResult<T> = Result<axum::Json<T>, ApiError>;

pub struct ApiError(pub Problem);

impl From<Problem> for ApiError {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl ApiError {
    pub fn status(&self) -> StatusCode {
        match self.0.code {
            Code::Invalid => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Conflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    pub fn too_large() -> Self {
        let message = format!("the request is over the limit of {} MB", limits::BODY_BYTES >> 20);
        Problem::new(Code::TooLarge, message, "send less at once").into()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status(), axum::Json(Failure { error: self.0 })).into_response()
    }
}

pub async fn wrong_method(method: Method) -> Response {
    let problem = Problem::invalid(format!("this route does not take {method}"), "docs/rest.md lists the routes");
    (StatusCode::METHOD_NOT_ALLOWED, ApiError(problem)).into_response()
}

fn malformed(why: String) -> ApiError {
    Problem::invalid(why, "docs/rest.md describes the request").into()
}

/// A JSON body, whatever its content type. An empty one stands for `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        let bytes = axum::body::Bytes::from_request(request, state).await.map_err(|_| ApiError::too_large())?;
        let json = axum::Json::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes });
        json.map(|json| Self(json.0)).map_err(|rejection| malformed(rejection.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|rejection| malformed(rejection.body_text()))
    }
}
